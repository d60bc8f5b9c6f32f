"""A PostgreSQL server."""

import os
import pwd
import secrets
import shutil
import signal
import subprocess
from pathlib import Path

from .certificates import Authority
from .programs import Program, StackError, free_port, run


class Postgres:
    def __init__(self, directory: Path, authority: Authority | None = None) -> None:
        """Its user must be able to reach `directory`. With an authority, it takes only TLS."""
        programs, home = _programs(), directory / "postgres"
        self.tools = programs
        # It refuses to run as root. Popen's own `user` would fork, which gRPC's threads do not survive.
        user = pwd.getpwnam("nobody") if os.geteuid() == 0 else None
        as_user = ["setpriv", f"--reuid={user.pw_uid}", f"--regid={user.pw_gid}", "--clear-groups"] if user else []
        self.port, self._password, self._authority = free_port(), secrets.token_hex(16), authority
        home.mkdir(0o700)
        (home / "password").write_text(self._password)
        access = f"{'hostssl' if authority else 'host'} all all 127.0.0.1/32 scram-sha-256\n"
        (home / "access.conf").write_text(access)
        options = {
            "listen_addresses": "127.0.0.1",
            "port": self.port,
            "unix_socket_directories": "",
            "hba_file": home / "access.conf",
            "max_connections": 200,
        }
        if authority:
            identity = shutil.move(authority.issue("postgres"), home)
            options |= {"ssl": "on", "ssl_cert_file": identity, "ssl_key_file": identity}
        if user:
            for path in (home, *home.iterdir()):
                shutil.chown(path, user.pw_uid)
        initdb = (
            "--username=kenward",
            "--pwfile=password",
            "--auth=scram-sha-256",
            "--encoding=UTF8",
            "--no-locale",
            "--no-sync",
        )
        run(*as_user, programs / "initdb", *initdb, "data", cwd=home)

        def is_ready() -> bool:
            probe: list[str | Path] = [
                programs / "pg_isready",
                "-q",
                "-h",
                "127.0.0.1",
                "-p",
                str(self.port),
                "-U",
                "kenward",
            ]
            return subprocess.run(probe, check=False).returncode == 0

        command = [
            str(programs / "postgres"),
            "-D",
            str(home / "data"),
            *(f"--{name}={value}" for name, value in options.items()),
        ]
        self.program = Program(
            "postgres", [*as_user, *command], directory / "postgres.log", is_ready, stop_signal=signal.SIGINT
        )

    def url(self, database: str = "postgres", port: int | None = None) -> str:
        tls = f"?sslmode=verify-full&sslrootcert={self._authority.certificate}" if self._authority else ""
        return f"postgresql://kenward:{self._password}@127.0.0.1:{port or self.port}/{database}{tls}"


def _programs() -> Path:
    """Debian keeps the server's programs off PATH."""
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    if found is None:
        raise StackError("PostgreSQL is not installed; run `make tools`")
    return Path(found).resolve().parent
