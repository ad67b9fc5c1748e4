"""Where a request's judge is, and with whose key it is asked."""

from factkeep.inference.endpoint import Address
from factkeep.inference.judge import RemoteJudge
from factkeep.proxy.caller import Caller
from factkeep.proxy.paths import Route
from factkeep.proxy.services import Services


def judge_for(services: Services, caller: Caller, route: Route) -> RemoteJudge | None:
    """A caller's key goes nowhere but to the upstream that their own request goes to."""
    judges, admission = services.judges, caller.admission
    if judges is None:
        return None
    if judges.address:
        return RemoteJudge(judges, admission.project, judges.address, has_callers_key=False)
    address = services.upstream.address_for(judges.model, caller, route)
    return RemoteJudge(judges, admission.project, address, has_callers_key=not admission.destination.key)


async def judge_without_caller(services: Services, project: str) -> RemoteJudge | None:
    """For a trial. It withholds what a caller's request would, so that the two get one verdict."""
    judges = services.judges
    if judges is None:
        return None
    if judges.address:
        return RemoteJudge(judges, project, judges.address, has_callers_key=False)
    if project not in services.directory.destinations:
        await services.directory.catch_up()
    destination = services.directory.destinations[project]
    address = Address.of(destination.url, destination.key, judges.model, is_the_apps=True)
    return RemoteJudge(judges, project, address, not destination.key)
