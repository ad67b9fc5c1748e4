"""Folders, and which earlier import a file takes the place of."""

import io
import json
import uuid
import zipfile

import pytest

from tests.importing.test_commands import beliefs, running  # noqa: F401
from tests.importing.test_shapes import workbook
from tests.support.project import Project

REFUND, CANCEL = "# Refunds\n\nRefunds are paid within 14 days.\n", "# Cancelling\n\nData is deleted after 60 days.\n"
PRICES = "Plan,Price\nPro,${}\nTeam,$99\n"


@pytest.fixture
def project(running):  # noqa: F811
    return Project(running, f"project-{uuid.uuid4().hex[:8]}")


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, content in files.items():
            archive.writestr(path, content)
    return buffer.getvalue()


def counts(report):
    return {name: report[name] for name in ("added", "updated", "superseded", "retired") if report[name]}


def test_a_folder_is_imported_as_one_and_again_changes_only_what_changed(project):
    files = {"refund/index.md": REFUND, "cancel/index.md": CANCEL, "prices.csv": PRICES.format(49)}
    files |= {"faq.md": "We ship.", "logo.png": b"\x89PNG", ".git/notes.md": "It is hidden.", "package.json": "{}"}
    first = project.upload("help.zip", zipped({f"help-main/{path}": text for path, text in files.items()})).json()
    assert (counts(first), first["files"]) == ({"added": 5}, 4)
    assert [each["file"] for each in first["skipped"]] == ["logo.png", "package.json"]
    assert project.read("/beliefs", q="refunds")["data"][0]["reference"].startswith("refund/index.md")
    entries = len(project.read("/ledger")["data"])
    assert counts(project.upload("help.zip", zipped(files)).json()) == {}
    assert len(project.read("/ledger")["data"]) == entries

    files |= {"prices.csv": PRICES.format(59), "faq.md": b"\0\1\2", "moved/refunds.md": files.pop("refund/index.md")}
    del files["cancel/index.md"]
    foreseen = project.upload("help.zip", zipped(files), dry_run=True).json()
    second = project.upload("help.zip", zipped(files)).json()
    assert counts(second) == counts(foreseen) == {"added": 1, "updated": 1, "superseded": 1, "retired": 1}
    assert second["removed"] == ["cancel/index.md", "refund/index.md"]
    assert project.current() == {
        "Refunds: Refunds are paid within 14 days.",
        "The price of the Pro plan is $59.",
        "The price of the Team plan is $99.",
        "We ship.",
    }


def test_the_command_takes_a_folder_follows_no_link_and_knows_it_again_under_another_name(tmp_path):
    at, folder = ("--data-dir", str(tmp_path / "data")), tmp_path / "october"
    (folder / "refund").mkdir(parents=True)
    for path, text in {"refund/index.md": REFUND, "index.md": CANCEL, "prices.csv": PRICES.format(49)}.items():
        (folder / path).write_text(text)
    (tmp_path / "outside.md").write_text("The key is under the mat.")
    (folder / "link.md").symlink_to(tmp_path / "outside.md")
    printed = beliefs("import", str(folder), *at)
    assert "october: 4 added" in printed and "link.md: It is a link" in printed
    folder = folder.rename(tmp_path / "autumn")
    (folder / "index.md").unlink()
    (folder / "prices.csv").write_text(PRICES.format(59))
    assert counts(json.loads(beliefs("import", str(folder), "--json", *at))) == {
        "added": 1,
        "superseded": 1,
        "retired": 1,
    }


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"a.md": REFUND, "../b.md": CANCEL}, "no path within it"),
        ({"/etc/b.md": CANCEL}, "no path within it"),
        ({"a.md": " " * 40 * 2**20}, "too large"),
        ({"a.png": "x"}, "holds no beliefs"),
    ],
)
def test_an_archive_that_is_unsafe_or_holds_nothing_is_refused(project, files, cause):
    refused = project.upload("help.zip", zipped(files))
    assert (refused.status_code, project.current()) == (422, set())
    assert cause in refused.json()["error"]["message"]


def test_one_name_in_two_folders_is_an_edition_only_where_the_content_is_alike(project):
    for path, text in {"refund/index.md": REFUND, "cancel/index.md": CANCEL, "oct/p.csv": PRICES.format(49)}.items():
        project.upload(path, text).raise_for_status()
    assert counts(project.upload("nov/p.csv", "Plan,Price\nPro,$59\n").json()) == {
        "added": 1,
        "superseded": 1,
        "retired": 1,
    }
    assert len(project.current()) == 3


def test_files_of_one_folder_do_not_displace_each_other(project):
    project.upload("sheets.zip", zipped({"eu/prices.csv": PRICES.format(49), "us/prices.csv": PRICES.format(59)}))
    assert project.current() == {
        "eu/prices: The price of the Pro plan is $49.",
        "us/prices: The price of the Pro plan is $59.",
        "The price of the Team plan is $99.",
    }


def test_a_renamed_file_replaces_the_earlier_one_only_when_told_to(project):
    project.upload("handbook.md", REFUND + CANCEL)
    foreseen = project.upload("handbook final.md", REFUND, dry_run=True).json()
    assert (foreseen["may_replace"], foreseen["retired"]) == ([{"name": "handbook.md", "beliefs": 2, "shared": 1}], 0)
    assert project.upload("handbook final.md", REFUND, replaces="manual.md").status_code == 422
    assert project.upload("handbook final.md", REFUND, replaces="handbook.md").json()["retired"] == 1
    assert project.current() == {"Refunds: Refunds are paid within 14 days."}


def test_a_sheet_that_has_become_unreadable_keeps_what_it_gave(project):
    plans = [["Plan", "Price"], ["Pro", "$9"]]
    project.upload("b.xlsx", workbook(Plans=plans, Extras=[["Extra", "Price"], ["Backup", "$2"]]))
    report = project.upload("b.xlsx", workbook(Plans=plans, Extras=[["Extra", "Price"], ["Backup", "#REF!"]])).json()
    assert (counts(report), len(project.current())) == ({}, 2)
