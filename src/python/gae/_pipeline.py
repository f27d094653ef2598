"""The pipeline's targets as functions. Each writes its inputs, runs `gae TARGET VARIABLE=value` and opens the run."""

import hashlib
import json
import os
import shlex
import tempfile
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ._checkpoints import prefix_of, weights_digest
from ._errors import Error
from ._inputs import Inputs
from ._names import Names, plain
from ._programs import StrPath, ask, call, path_argument
from ._results import Dataset
from ._run import Run

Checkpoint = Run | StrPath
Config = StrPath | Mapping[str, Any] | None

# Keywords that stand for an option of gae-load, when true and when false.
SWITCHES = {
    "directed": (["--directed"], ["--no-directed"]),
    "bipartite": (["--bipartite"], ["--no-bipartite"]),
    "weighted": (["--weighted"], []),
}
REFUSED = {
    "DATA": "give the graph as an argument",
    "CKPT": "give the checkpoint as the first argument",
    "SEEDS": "a call returns one run, so loop over seed=",
}
# Variables that do not make it another run.
INCIDENTAL = ("FORCE", "THREADS", "MEMORY", "LAUNCH", "SLURM_FLAGS")


def pretrain(
    graph: Any,
    features: Any = None,
    labels: Any = None,
    config: Config = None,
    run: StrPath | None = None,
    **variables: Any,
) -> Run:
    """Train a model on a graph.

    graph: a path, a pandas table of edges, a list of pairs, a SciPy or NumPy matrix, a NetworkX graph, or a PyTorch
        Geometric Data.
    features, target_features: a path, a pandas table, a dictionary of vectors by node, or a matrix.
    labels: a path, a pandas series or table, a dictionary by node, or a label for each node in order.
    config: the name of a shipped config, a JSON file, or a dictionary.
    run: the run's folder. By default it is under runs/, and named after the inputs.
    directed, bipartite, weighted: as the options of gae-load.
    quiet: show only warnings.

    Any other keyword is a variable of `gae help` in lower case, such as steps=200, seed=1, threads=2, force=True
    or load_flags="--time-column sent". The other functions take the same keywords.
    """
    return _start("pretrain", None, graph, features, labels, config, run, variables)


def finetune(
    checkpoint: Checkpoint,
    graph: Any,
    features: Any = None,
    labels: Any = None,
    config: Config = None,
    run: StrPath | None = None,
    **variables: Any,
) -> Run:
    """Train on a graph, starting from a run, any checkpoint, or "base". See `pretrain` for the arguments."""
    return _start("finetune", checkpoint, graph, features, labels, config, run, variables)


def embed(
    checkpoint: Checkpoint,
    graph: Any,
    features: Any = None,
    labels: Any = None,
    config: Config = None,
    run: StrPath | None = None,
    **variables: Any,
) -> Run:
    """Embed and score a graph without training. See `pretrain` for the arguments."""
    return _start("embed", checkpoint, graph, features, labels, config, run, variables)


def classify(
    checkpoint: Checkpoint,
    graph: Any = None,
    features: Any = None,
    labels: Any = None,
    config: Config = None,
    run: StrPath | None = None,
    **variables: Any,
) -> Run:
    """Fit, save and score a classifier, by default on the checkpoint's own graph. See `pretrain` for the arguments."""
    return _start("classify", checkpoint, graph, features, labels, config, run, variables)


def predict(
    checkpoint: Checkpoint,
    graph: Any = None,
    features: Any = None,
    labels: Any = None,
    run: StrPath | None = None,
    **variables: Any,
) -> Run:
    """Apply the classifier that `classify` saved. Labels only score it. See `pretrain` for the arguments."""
    return _start("predict", checkpoint, graph, features, labels, None, run, variables)


def _start(
    target: str,
    checkpoint: Checkpoint | None,
    graph: Any,
    features: Any,
    labels: Any,
    config: Config,
    run: StrPath | None,
    keywords: dict[str, Any],
) -> Run:
    if graph is None and target not in ("classify", "predict"):
        raise Error(f"{target} needs a graph, not None", "give a path, or a graph in memory")
    quiet, target_features = keywords.pop("quiet", False), keywords.pop("target_features", None)
    load_flags = _load_flags(keywords)
    variables = _variables(keywords)
    if checkpoint is not None:
        variables["CKPT"] = str(checkpoint.checkpoint) if isinstance(checkpoint, Run) else path_argument(checkpoint)
    if isinstance(config, Mapping):
        variables["CONFIG"] = json.dumps(config, indent=2, default=plain)
    elif config is not None:
        variables["CONFIG"] = path_argument(config)
    home = _run_of(variables["CKPT"]) if checkpoint is not None else None
    like = (
        ["--like", variables["CKPT"], *([] if target == "finetune" else ["--related"])] if "CKPT" in variables else []
    )
    if graph is None and isinstance(checkpoint, Run):
        graph = checkpoint
    if isinstance(graph, Run):
        graph = graph.dataset
    elif graph is None and home:
        graph = home / "dataset.h5"

    if target == "classify" and labels is None and getattr(graph, "train_mask", None) is not None:
        warnings.warn(
            "train_mask is not used, so the classifier learns from every label in y. To hide the others, give "
            "labels=torch.where(data.train_mask, data.y, -1)",
            stacklevel=3,
        )

    # A job on another host cannot see this one's temporary folder.
    with tempfile.TemporaryDirectory(prefix=".gae-python-", dir="." if "LAUNCH" in variables else None) as temporary:
        scratch = Path(temporary).absolute()
        inputs = Inputs(scratch, load_flags, like, variables.get("MEMORY"))
        inputs.add(graph, features, target_features, labels)
        given_classes = list(inputs.names.classes)
        _inherit_names(inputs, home if target == "predict" else None, labels is None)
        variables.update(inputs.files, LOAD_FLAGS=shlex.join(inputs.flags))

        if run is None:
            folder = Path("runs", f"{target}-{_digest(variables, inputs.names)}").absolute()
            variables.setdefault("FORCE", "changed")  # for what the digest misses, such as the files in a folder
        else:
            folder = Path(path_argument(run)).absolute()
        if isinstance(config, Mapping):
            variables["CONFIG"] = _keep_config(variables["CONFIG"], folder)
        words = [f"{name}={value}" for name, value in variables.items()]
        printed = call("gae", target, *words, f"RUN={folder}", show="warnings" if quiet else "all", scratch=scratch)

    for line in printed.decode(errors="backslashreplace").splitlines():
        if not quiet or line.startswith("warning: "):
            print(line, flush=True)
    inputs.names.save(folder, ask("gae-folder", "show", folder)["settings"]["dataset"])
    _warn_of_lost_classes(given_classes, folder)
    return Run(folder)


def _words(flags: Any) -> list[str]:
    return shlex.split(flags) if isinstance(flags, str) else [str(word) for word in flags or ()]


def _load_flags(keywords: dict[str, Any]) -> list[str]:
    flags = _words(keywords.pop("load_flags", None))
    for keyword, (if_true, if_false) in SWITCHES.items():
        if (value := keywords.pop(keyword, None)) is not None:
            flags += if_true if value else if_false
    return [os.path.expanduser(word) if word.startswith("~/") else word for word in flags]


def _variables(keywords: dict[str, Any]) -> dict[str, str]:
    """The pipeline itself refuses a name that it does not know."""
    variables = {}
    for keyword, value in keywords.items():
        name, value = keyword.upper(), plain(value)
        if name in REFUSED:
            raise Error(f"there is no keyword '{keyword}'", REFUSED[name])
        if isinstance(value, (list, tuple)):
            variables[name] = shlex.join(_words(value))
        elif value is not None:
            variables[name] = str(int(value) if isinstance(value, bool) else value)
    return variables


def _run_of(checkpoint: str) -> Path | None:
    """The run that a checkpoint lies in, if any."""
    folder = prefix_of(checkpoint).parent.parent
    return folder if (folder / "settings").is_file() else None


def _names_of(run: Path) -> Names:
    return Names.load(run, ask("gae-folder", "show", run)["settings"].get("dataset", ""))


def _inherit_names(inputs: Inputs, classifier: Path | None, keeps_labels: bool) -> None:
    """A run's dataset brings the types of its ids and labels, and a classifier those of its classes."""
    names, data = inputs.names, Path(inputs.files.get("DATA", ""))
    if data.name == "dataset.h5" and data.with_name("settings").is_file():
        earlier = _names_of(data.parent)
        names.ids[:0] = earlier.ids
        names.classes = earlier.classes | names.classes if keeps_labels else names.classes
    if classifier:
        names.classes |= _names_of(classifier).classes


def _digest(variables: dict[str, str], names: Names) -> str:
    """A name for these inputs, so that the same call finds its run again, and another call leaves it alone."""
    digest = hashlib.sha256(json.dumps(names.as_json()).encode())
    for name, value in sorted(variables.items()):
        if name in INCIDENTAL:
            continue
        digest.update(f"\0{name}=".encode())
        if name == "CKPT":
            digest.update(weights_digest(value).encode())
            value = f"{prefix_of(value)}.meta"
        if os.path.isfile(value):
            with open(value, "rb") as file:
                while block := file.read(1 << 20):
                    digest.update(block)
        else:
            digest.update(os.fsencode(value))
    return digest.hexdigest()[:10]


def _keep_config(text: str, folder: Path) -> str:
    """A config that was given as a dictionary stays in the run, which may need it again."""
    file = folder / f"config-{hashlib.sha256(text.encode()).hexdigest()[:10]}.json"
    folder.mkdir(parents=True, exist_ok=True)
    if not file.exists() or file.read_text() != text:
        file.write_text(text)
    return str(file)


def _warn_of_lost_classes(given: list[str], folder: Path) -> None:
    lost = sorted(set(given) - set(Dataset(folder / "dataset.h5").classes) - {"-1"}) if given else []
    if lost:
        warnings.warn(
            f"no node has the label {lost[0]!r}: either the graph lacks those nodes, or the loader took that word "
            "for a gap. If it is a class, give labels by id, and load_flags='--missing-value <NA>'",
            stacklevel=4,
        )
