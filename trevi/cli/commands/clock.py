"""The command that ends a hold on embargoes and retention after the clock has jumped."""

import typer

from trevi.cli.options import HomeOption
from trevi.cli.output import say
from trevi.deploy.home import Home
from trevi.protocol.delivery import ConfirmClock, GetDeliveryStatus

app = typer.Typer(help="The servers' clock, by which embargoes end and old stories are removed.")


@app.command()
def confirm(home: HomeOption = None) -> None:
    """Trust the clock after a jump. Embargoes and retention go by it at once."""
    with Home(home).proxy("admin") as servers:
        if not servers.call(GetDeliveryStatus()).clock:
            say("The clock is not in doubt.")
            return
        servers.call(ConfirmClock())
    say("The clock is trusted; embargoes and retention go on.")
