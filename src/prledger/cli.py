"""The `prledger` command. Each subcommand loads on first use, so that `--help` is instant."""

import argparse
import io
import json
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple
lazy from dataclasses import asdict
lazy from importlib.util import find_spec

from prledger import __version__, processes
from prledger.errors import InputError, explain_error
lazy from prledger.auditing.runner import audit
lazy from prledger.io.shell import quote_argument
lazy from prledger.manuscript.commands.check import check_manuscripts
lazy from prledger.manuscript.commands.link import link_manuscript
lazy from prledger.manuscript.commands.update import update_manuscript
lazy from prledger.manuscript.parsers.dispatch import is_proof
lazy from prledger.manuscript.proof.command import check_proof
lazy from prledger.pipeline.runner import run_project
lazy from prledger.publication.diff import diff_publications
lazy from prledger.scaffold.init import init_project
lazy from prledger.scaffold.options import InitOptions

EXIT_STATUS_HELP = (
    "Exit status: 0 all is well, 1 a check found a mismatch, 2 the input or config is unusable, "
    "3 nothing was found false but something was not verified."
)


def _print_result(result: object, json_data: object, arguments: argparse.Namespace) -> None:
    print(json.dumps(json_data, indent=1) if arguments.json else result)


def _is_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def _handle_init(arguments: argparse.Namespace) -> int:
    options = InitOptions(
        **{name: getattr(arguments, name) for name in InitOptions.__annotations__}
    )
    config_path, notes = init_project(options, input if _is_terminal() else None)
    next_command = f"prledger run {quote_argument(arguments.directory)}"
    print(*notes, f"Wrote {config_path}. Next: {next_command}", sep="\n")
    attributes = arguments.directory / ".gitattributes"
    if not attributes.is_file() or b"* -text" not in attributes.read_bytes().splitlines():
        print(f"Add the line `* -text` to your {attributes}, or a clone may fail its audit.")
    return 0


def _handle_run(arguments: argparse.Namespace) -> int:
    if arguments.cores is not None and arguments.cores < 1:
        raise InputError("--cores must be at least 1.")
    if find_spec("snakemake") is None:
        raise InputError(
            "`prledger run` needs Snakemake, which is not installed. `audit` and `check` do not.\n"
            "Install it with `python -m pip install -r requirements.txt`, in a clone or in a "
            "bundle's data directory. That needs a C compiler."
        )
    return run_project(
        arguments.directory,
        arguments.cores,
        arguments.snakemake_arguments,
        owns_process=arguments.owns_process,
    )


def _handle_audit(arguments: argparse.Namespace) -> int:
    report = audit(arguments.path, arguments.sha256, run_scripts=arguments.run_scripts)
    _print_result(report, report.as_json(), arguments)
    return report.status


def _handle_check(arguments: argparse.Namespace) -> int:
    proof_report = None
    if arguments.proof_source or any(map(is_proof, arguments.manuscript)):
        proof_report = check_proof(
            arguments.manuscript, arguments.proof_source, arguments.against, arguments.links
        )
    result = proof_report or check_manuscripts(
        arguments.manuscript,
        arguments.against,
        arguments.previous,
        arguments.links,
        list_exclusions=arguments.json,
    )
    _print_result(result, result.as_json(), arguments)
    return result.exit_status


def _handle_link(arguments: argparse.Namespace) -> int:
    message = link_manuscript(
        arguments.manuscript, arguments.against, arguments.supplied, interactive=_is_terminal()
    )
    print(message)
    return 0


def _handle_update(arguments: argparse.Namespace) -> int:
    message, exit_status = update_manuscript(arguments.manuscript, arguments.against)
    print(message)
    return exit_status


def _handle_diff(arguments: argparse.Namespace) -> int:
    changes = diff_publications(arguments.old, arguments.new)
    _print_result(changes, {"schema": "prledger/diff/1", **asdict(changes)}, arguments)
    return int(bool(changes.numbers))


def _add_init_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("directory", metavar="DIR", type=Path)
    parser.add_argument(
        "--predictions",
        metavar="FILE",
        type=Path,
        nargs="+",
        action="extend",
        default=[],
        help="a table, one per model, or a pattern with {model}, {task}, {repeat} or {fold}",
    )
    parser.add_argument("--outcome", metavar="COL", help="the column of labels")
    for name, help_text in (
        ("score", "a column of scores; repeat it for each model"),
        ("lower", "a score for which lower means positive"),
        ("probability", "a score that is a predicted risk"),
        ("id", "the column that identifies a row; repeat it if several do so together"),
        ("pool", "a column whose methods, tasks, seeds or splits are meant to be pooled"),
        ("softmax-over", "a column of logits; repeat it for each class"),
        ("cluster", "the column that groups dependent rows; repeat it if several do so together"),
        ("subgroup", "a column whose levels are reported separately"),
    ):
        parser.add_argument(f"--{name}", metavar="COL", action="append", default=[], help=help_text)
    for name, help_text in (
        ("positive", "a positive label"),
        ("negative", "a negative label; any label that neither option names is then an error"),
        ("competing-event", "the label of an event that precludes the positive one"),
        ("missing-code", "a value that means missing"),
    ):
        parser.add_argument(
            f"--{name}", metavar="VALUE", action="append", default=[], help=help_text
        )
    parser.add_argument(
        "--one-vs-rest", action="store_true", help="count every other label as negative"
    )
    for name, choices, help_text in (
        ("transform", ["complement", "sigmoid"], "applied to every score"),
        ("repeat-splits", ["shared", "separate"], "whether the repeats have one test set"),
        ("rows", ["true", "false"], "whether outputs/ and the bundle hold the rows"),
        ("stored-weight", ["ignore"], "decline the weight variable of an SPSS file"),
        ("decimal", [".", ","], "the decimal mark, where it is ambiguous"),
        ("letter-case", ["ignore", "matters"], "in the names of levels and clusters"),
    ):
        parser.add_argument(f"--{name}", choices=choices, help=help_text)
    parser.add_argument("--labels", metavar="FILE", type=Path, help="a second file, joined on --id")
    for name in ("model", "task", "repeat", "imputation", "fold"):
        parser.add_argument(
            f"--{name}", metavar="COL", help=f"the column that names a row's {name}"
        )
    parser.add_argument(
        "--where", metavar="COL=VALUE", action="append", default=[], help="keep only these rows"
    )
    parser.add_argument("--header", metavar="A,B", help="the columns of a file that names none")
    parser.add_argument("--join", choices=["position"], help="match rows by order, not by --id")
    parser.add_argument("--missing", choices=["rank_last", "drop"], help="for rows with no score")
    parser.add_argument("--weight", metavar="COL", help="the column of sampling weights")
    parser.add_argument("--time", metavar="COL", help="the column of times to event or censoring")
    parser.add_argument("--horizon", metavar="T", help="the time by which an event is positive")
    parser.add_argument(
        "--sheet", metavar="NAME", help="the worksheet, if several have the columns"
    )
    parser.add_argument("--encoding", metavar="NAME", help="overrule the detected text encoding")


def _add_run_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("directory", metavar="DIR", type=Path, nargs="?", default=Path())
    parser.add_argument("--cores", metavar="N", type=int, help="default: all that it may use")


def _add_json_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the result for programs")


def _add_audit_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", metavar="DIR|ZIP", type=Path)
    parser.add_argument(
        "--sha256",
        metavar="HEX|FILE",
        help="the checksum that the zip must have, or a file with it",
    )
    parser.add_argument(
        "--run-scripts",
        action="store_true",
        help="execute the authors' scripts, with your permissions, and compare their numbers",
    )
    _add_json_argument(parser)


def _add_manuscript_arguments(parser: argparse.ArgumentParser, nargs: str | None = None) -> None:
    parser.add_argument(
        "manuscript",
        metavar="PAPER",
        type=Path,
        nargs=nargs,
        help="Markdown, Quarto, LaTeX or Word",
    )
    parser.add_argument(
        "--against",
        metavar="DIR|ZIP",
        type=Path,
        help="default: as in the links file, or the project around the manuscript",
    )


def _add_link_arguments(parser: argparse.ArgumentParser) -> None:
    _add_manuscript_arguments(parser)
    parser.add_argument("--supplied", metavar="CSV", type=Path, help="id,value from other software")


def _add_check_arguments(parser: argparse.ArgumentParser) -> None:
    _add_manuscript_arguments(parser, nargs="+")
    parser.add_argument("--links", metavar="FILE", type=Path, help="default: PAPER.links.yaml")
    parser.add_argument(
        "--manuscript",
        dest="proof_source",
        metavar="FILE",
        type=Path,
        help="the manuscript to compare PAPER with, if PAPER is a PDF proof",
    )
    parser.add_argument(
        "--previous",
        metavar="DIR|ZIP",
        type=Path,
        help="an earlier publication, to recognise stale numbers",
    )
    _add_json_argument(parser)


def _add_diff_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("old", metavar="OLD", type=Path)
    parser.add_argument("new", metavar="NEW", type=Path)
    _add_json_argument(parser)


class Command(NamedTuple):
    """A subcommand. `handler` returns the exit status, and `note` is added to its own help."""

    summary: str
    add_arguments: Callable[[argparse.ArgumentParser], None]
    handler: Callable[[argparse.Namespace], int]
    note: str = ""


COMMANDS = {
    "init": Command(
        "write a config, for the demo or for your own file", _add_init_arguments, _handle_init
    ),
    "run": Command(
        "build, audit and publish a project",
        _add_run_arguments,
        _handle_run,
        "Arguments after -- go to Snakemake.",
    ),
    "audit": Command(
        "check every number of a publication against its data", _add_audit_arguments, _handle_audit
    ),
    "link": Command(
        "tie each number in a manuscript to the ledger", _add_link_arguments, _handle_link
    ),
    "check": Command(
        "check the numbers typed in a manuscript, or in its proof",
        _add_check_arguments,
        _handle_check,
    ),
    "update": Command(
        "rewrite a manuscript's linked numbers that are stale",
        _add_manuscript_arguments,
        _handle_update,
    ),
    "diff": Command(
        "list what changed between two publications",
        _add_diff_arguments,
        _handle_diff,
        "A changed number is a mismatch.",
    ),
}


def _build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="prledger",
        description="Precision-recall figures in which every number can be traced and re-checked.",
        epilog=EXIT_STATUS_HELP,
    )
    parser.add_argument("--version", action="version", version=f"prledger {__version__}")
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, command in COMMANDS.items():
        subparser = subparsers.add_parser(
            name,
            help=command.summary,
            description=f"{command.summary.capitalize()}. {command.note}",
            epilog=EXIT_STATUS_HELP,
        )
        subparser.set_defaults(handler=command.handler)
        command.add_arguments(subparser)
    return parser


def _parse_arguments(argv: Sequence[str] | None) -> argparse.Namespace:
    """Parse the command line. For `run`, everything after `--` is kept for Snakemake."""
    tokens = list(sys.argv[1:] if argv is None else argv)
    end = tokens.index("--") if tokens[:1] == ["run"] and "--" in tokens else len(tokens)
    defaults = argparse.Namespace(snakemake_arguments=tokens[end + 1 :], owns_process=argv is None)
    return _build_parser().parse_args(tokens[:end], defaults)


def main(argv: Sequence[str] | None = None) -> int:
    """Run a subcommand, and return its exit status.

    Without `argv`, the process's own arguments are used, and the command may start and stop
    worker processes as the only user of the process.
    """
    arguments = _parse_arguments(argv)
    if arguments.owns_process:
        processes.tune_interpreter()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        return int(arguments.handler(arguments))
    except Exception as error:
        if (message := explain_error(error)) is None:
            raise
        print(message, file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("Interrupted. Nothing was lost.", file=sys.stderr)
        return 130
    finally:
        if arguments.owns_process:  # otherwise the exit would wait for idle workers
            processes.stop_workers()
