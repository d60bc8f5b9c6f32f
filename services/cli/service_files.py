"""Shares the secrets out among the services, as files that both kustomize and compose read."""

import json
import secrets

from ..common.errors import BadInput
from ..common.settings import OWN_SECRETS, Settings

KNOWS = OWN_SECRETS | {"migrate": ("database_url",)}


def service_files(settings: Settings, made: dict[str, str]) -> dict[str, str]:
    """Each file's text, by name. Without a database in the settings, it is the one that the deployment brings."""
    password = secrets.token_hex(32)
    own = f"postgresql://kenward:{password}@postgres:5432/kenward"
    url = settings.reveal("database_url") if settings.database_url else own
    if not url.isprintable():
        raise BadInput("KENWARD_DATABASE_URL must be one line")
    values = made | {"database_url": url}
    held = {
        service: "".join(f"KENWARD_{name.upper()}={values[name]}\n" for name in names)
        for service, names in KNOWS.items()
    }
    if url == own:
        held["postgres"] = f"POSTGRES_USER=kenward\nPOSTGRES_PASSWORD={password}\n"
    kustomization = {
        "namespace": "kenward",
        "generatorOptions": {"disableNameSuffixHash": True},
        "secretGenerator": [{"name": f"kenward-{name}", "envs": [f"{name}.env"]} for name in held],
        "configMapGenerator": [
            {"name": "kenward-site", "envs": ["site.env"]},
            {"name": "kenward-first-policy", "files": ["policy.yaml"]},
        ],
    }
    return {
        ".gitignore": "*\n",
        **{f"{name}.env": text for name, text in held.items()},
        "site.env": f"KENWARD_ORIGINS={','.join(settings.origins)}\n",
        "grafana.env": f"GF_SECURITY_ADMIN_PASSWORD={secrets.token_hex(16)}\n",
        "kustomization.yaml": json.dumps(kustomization, indent=2) + "\n",
    }
