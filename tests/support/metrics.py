"""Reading a server's /metrics."""

from prometheus_client.parser import text_string_to_metric_families

from tests.support.services import eventually


def parsed(text):
    """Each sample by its name without the prefix, followed by its label values in the order of the labels' names."""
    return {
        (each.name.removeprefix("factkeep_"), *(value for _, value in sorted(each.labels.items()))): each.value
        for family in text_string_to_metric_families(text)
        for each in family.samples
    }


def samples(server):
    # A new connection, so that any worker may answer.
    return parsed(server.http.get("/metrics", headers={"Connection": "close"}).raise_for_status().text)


def samples_with_store(server):
    """On a loaded machine, a scrape may give up on the database."""
    return eventually(lambda: (found := samples(server))["database_up",] and found)
