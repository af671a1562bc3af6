"""What the manual names is there: its links, files, commands, options and specs."""

import os
import re
import shlex
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from docs.generator import interface
from docs.generator.markdown import link
from docs.generator.pages import FOLDER, PAGES
from towerwatch.spec.schema import RunSpec

ROOT = Path(__file__).parents[2]
MANUAL = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").rglob("*.md"))]
WRITTEN = [page for page in MANUAL if page not in [FOLDER / name for name in PAGES]]
SOURCE_FOLDERS = [
    "benchmarks",
    "cli",
    "client",
    "docs",
    "examples",
    "migrations",
    "server",
    "tests",
    "web",
    "worker",
]
_BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)


def each(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


def prose(page):
    return _BLOCK.sub("", page.read_text(encoding="utf-8"))


def blocks(page, *languages):
    found = _BLOCK.findall(page.read_text(encoding="utf-8"))
    return [text for language, text in found if language in languages]


def spans(page):
    return re.findall(r"`([^`]+)`", prose(page))


def links(page):
    """Each relative link's file, and its anchor if it has one."""
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)(#[^)]*)?\)", prose(page)):
        yield (page.parent / path).resolve() if path else page.resolve(), anchor


def sources():
    yield from (ROOT / name for name in ("Dockerfile", "docker-compose.yml", "Makefile"))
    for top in SOURCE_FOLDERS:
        for folder, below, names in os.walk(ROOT / top):
            below[:] = set(below) - {"node_modules", "static", "__pycache__"}
            files = (Path(folder, name) for name in names)
            yield from (file for file in files if file.suffix not in (".md", ".webp"))


def options_of(command):
    return {name for one in command.params for name in one.opts} | {"--help"}


@each(MANUAL)
def test_each_link_leads_to_a_file_and_a_heading(page):
    targets = set(links(page))
    assert [file for file, _ in targets if not file.exists()] == []
    for file in {file for file, anchor in targets if anchor}:
        titles = re.findall("^#+ (.*)", prose(file), re.MULTILINE)
        anchors = {link(title).rpartition("(")[2].rstrip(")") for title in titles}
        assert {anchor for to, anchor in targets if to == file and anchor} <= anchors, file


def test_the_readme_links_to_every_page():
    assert {page.resolve() for page in MANUAL[1:]} <= {file for file, _ in links(MANUAL[0])}


def test_each_page_that_the_sources_name_is_there():
    named = {
        (str(file.relative_to(ROOT)), path.decode())
        for file in sources()
        for path in re.findall(rb"(?<![\w/])docs/[\w/-]+\.md", file.read_bytes())
    }
    assert named
    assert [(file, path) for file, path in named if not (ROOT / path).exists()] == []


@each(WRITTEN)
def test_each_file_and_module_that_a_page_names_is_there(page):
    text = "\n".join([*spans(page), *blocks(page, "sh")])
    folders = "|".join(SOURCE_FOLDERS)
    paths = re.findall(rf"(?<![\w/])(?:{folders})/[\w/.-]+\.\w+", text)
    modules = re.findall(rf"python -m ((?:{folders})\.[\w.]+)", text)
    modules = [ROOT / module.replace(".", "/") for module in modules]
    assert [path for path in paths if not (ROOT / path).exists()] == []
    assert [one for one in modules if not (one.is_dir() or one.with_suffix(".py").exists())] == []


@each(WRITTEN)
def test_each_command_exists_and_takes_its_options(page):
    commands = interface.commands()
    text = "\n".join([*spans(page), *blocks(page, "sh", "console", "ini")]).replace("\\\n", " ")
    for line in re.findall(r"(?:^|(?<=[ (])|(?<=bin/))towerwatch ([a-z][^|)#>\n]*)", text, re.M):
        words = shlex.split(re.sub("'[^']*('|$)", "TEXT", line))
        name = " ".join(words[:2]) if " ".join(words[:2]) in commands else words[0]
        assert name in commands, line
        if not name.startswith("translate"):
            given = {word.partition("=")[0] for word in words if re.match("--?[a-z]", word)}
            assert given <= options_of(commands[name]), line


@each(WRITTEN)
def test_each_option_in_the_text_belongs_to_a_command(page):
    known = set().union(*map(options_of, interface.commands().values()))
    of_other_programs = {"--profile", "--again", "--avx2", "--spare-cores", "--gpu"}
    named = {span.split()[0] for span in spans(page) if span.startswith("--")}
    assert named - of_other_programs <= known


@each(WRITTEN)
def test_each_spec_is_sound(page):
    for spec in map(YAML(typ="safe").load, blocks(page, "yaml")):
        if "file" in spec.get("init", ()):
            spec["init"]["upload"] = spec["init"].pop("file")  # As `submit` does.
        if "services" not in spec:
            RunSpec.model_validate(spec)


@each(WRITTEN)
def test_each_field_of_a_section_in_the_text_is_in_the_spec(page):
    schemas = RunSpec.model_json_schema()["$defs"]
    text = "\n".join([*spans(page), *blocks(page, "sh", "console")])
    sections = "input|loss|optimizer|schedule|validation|init|watch|checkpoints"
    named = set(re.findall(rf"(?<![\w/.])({sections})\.(\w+)", text))
    named -= {("init", "file"), ("checkpoints", "json")}
    assert [one for one in named if one[1] not in schemas[one[0].title()]["properties"]] == []
