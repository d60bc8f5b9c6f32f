"""The tree of commands."""

import typer

from . import admin, audit, dead_letters, demo, fingerprint, init, migrate, models, policy, serve

app = typer.Typer(
    help="Access control that knows the browser.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command()(demo.demo)
app.command()(init.init)
app.command()(migrate.migrate)
app.command()(serve.serve)
app.command()(models.train)
app.add_typer(policy.app, name="policy")
app.add_typer(admin.subjects, name="subjects")
app.add_typer(admin.resources, name="resources")
app.add_typer(admin.keys, name="keys")
app.add_typer(audit.app, name="audit")
app.add_typer(dead_letters.app, name="dead-letters")
app.add_typer(models.app, name="models")
app.add_typer(fingerprint.app, name="fingerprint")
