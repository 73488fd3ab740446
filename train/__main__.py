"""Rebuild the shipped weights and print their out-of-fold figures: python -m train DATA --wordnet DIR"""

import argparse
import os
from pathlib import Path
from statistics import mean

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # sums in one order, so that a seed gives one result

import torch

from train import calibration, data, distillation, evaluate, pipeline, sessions, subject_jobs, translate, vectors
from train.analysis import Analyzer
from train.evaluate import MODEL, REPOSITORY, Outcome
from train.table import write_without_embeddings

STAGES = ["vectors", "subject", "intents", "turns", "report"]


def train_vectors(analyzer: Analyzer, corpus: data.Data, options: argparse.Namespace) -> None:
    """No labelled library, nor any other by its authors, takes part; so one table serves every fold."""
    skills = corpus.list_background_skills()
    parsed_skills = analyzer.parse_skills(skills)
    vocabulary, distillation_data, table = distillation.prepare_distillation(
        analyzer, skills, parsed_skills, options.wordnet, options.work, options.seed
    )
    matching = vectors.SelfMatching(skills, parsed_skills, vocabulary)
    vectors.train(table, distillation_data, matching, options.seed)
    translate.blend_in_translations(table, vocabulary, options.work)
    centroids = vectors.compute_centroids(
        table,
        distillation_data,
        matching,
        [vocabulary.count_terms(subject_jobs.read_requests(category)) for category in ("small-talk", "coding")],
        options.seed,
    )
    table.save(vocabulary, centroids, MODEL / "vectors.bin")


def report_sessions(corpus: data.Data, binaries: list[Path], directory: Path) -> None:
    folds = sessions.assign_suite_folds(corpus)
    for flags in ([], ["--learn"]):
        scores = {name: evaluate.replay(directory / "replay", binaries[fold], directory / "sessions" / name, *flags) for name, fold in folds.items()}
        scores["mean"] = {figure: mean(row[figure] for row in scores.values()) for figure in ("recall", "precision", "noise")}
        for name, row in scores.items():
            print("sessions", *flags, f"{name}:", *(f"{figure} {row[figure]:.3f}" for figure in scores["mean"]))


def report(corpus: data.Data, options: argparse.Namespace) -> None:
    work_directory, folds = options.work, sessions.assign_author_folds(corpus)
    binaries = [evaluate.build(work_directory / f"skillroute-{fold}", pipeline.get_paths(work_directory, fold)) for fold in range(data.FOLDS)]
    report_sessions(corpus, binaries, options.data)
    libraries: list[Outcome] = []
    as_turns: list[Outcome] = []
    registry: list[Outcome] = []
    registry_folds = subject_jobs.assign_registry_folds(corpus)
    for fold, binary in enumerate(binaries):
        for library in corpus.libraries:
            if folds[library.owner] == fold:
                skills, cases = evaluate.write_skills(library, work_directory), library.cases + evaluate.sample_off_topic(corpus, library.name, fold)
                libraries += evaluate.route(binary, skills, cases)
                as_turns += evaluate.route(binary, skills, cases, context={"conversation": {}})
        cases = [case for case, case_fold in zip(corpus.registry.cases, registry_folds, strict=True) if case_fold == fold]
        cases += evaluate.sample_off_topic(corpus, "registry", fold)
        registry += evaluate.route(binary, evaluate.write_skills(corpus.registry, work_directory), cases, work_directory / "home")
    print("libraries:     ", evaluate.format_metrics(libraries))
    print("as the hook:   ", evaluate.format_metrics(as_turns))
    print("registry:      ", evaluate.format_metrics(registry))
    print("registry, long:", evaluate.format_metrics([o for o in registry if o.case.get("kind") == "long"]))
    report_indirect(work_directory)

    sizes = {library.name: len(library.skills) for library in corpus.libraries}
    by_size = {"up to 20 skills": [o for o in libraries if sizes[o.suite] <= 20], "more than 20": [o for o in libraries if sizes[o.suite] > 20]}
    lengths = {"under 60 characters": (0, 60), "60 to 300": (60, 300), "over 300": (300, 1 << 20)}
    by_length = {label: [o for o in libraries if low <= len(o.case["query"]) < high] for label, (low, high) in lengths.items()}
    panels = {"By library size": {**by_size, "the registry": registry}, "By request length": by_length}
    calibration.plot(panels, REPOSITORY / "docs" / "images" / "calibration.png")


def report_indirect(work_directory: Path) -> None:
    cases = [{"query": text, "expect": [name]} for text, name in subject_jobs.read_labelled_requests("examples-indirect")]
    for label, table in (("with", MODEL / "vectors.bin"), ("without", write_without_embeddings(MODEL / "vectors.bin", work_directory))):
        binary = evaluate.build(work_directory / "skillroute", {"vectors": table})
        print(
            f"{len(cases)} indirect requests, {label} vectors:",
            evaluate.format_metrics(evaluate.route(binary, REPOSITORY / "examples" / "skills", cases)),
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the data directory; docs/ranking.md lists its contents")
    parser.add_argument("--wordnet", type=Path, default=Path("/usr/share/wordnet"), help="the directory with WordNet 3.0's data.noun and the like")
    parser.add_argument("--work", type=lambda path: Path(path).resolve(), default=REPOSITORY / "train" / "work", help="for caches")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--start", choices=STAGES, default="vectors", help="skip the earlier stages")
    options = parser.parse_args()
    torch.set_num_threads(1)  # sums in one order, so that a seed gives one result
    options.work.mkdir(parents=True, exist_ok=True)
    corpus = data.load(options.data)
    stages = STAGES[STAGES.index(options.start) :]
    if "vectors" in stages:
        train_vectors(Analyzer(options.work), corpus, options)
    analyzer = Analyzer(options.work)  # built after the vectors, which it embeds
    if "subject" in stages:
        pipeline.train_subject_networks(analyzer, corpus, options.work, options.seed)
    if "intents" in stages:
        pipeline.train_classifiers(analyzer, corpus, options.work)
    if "turns" in stages:
        pipeline.train_turn_networks(analyzer, corpus, options.work, options.seed)
        pipeline.install_weights(options.work)
    report(corpus, options)


if __name__ == "__main__":
    main()
