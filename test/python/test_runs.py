"""The five targets, the questions that a run answers, repeated calls, interrupts and errors."""

import contextlib
import html
import io
import json
import os
import re
import signal
import subprocess
import sys
from pathlib import Path
from unittest import mock

import gae
import numpy as np
import pandas as pd
from support import NODES, QUICK, ROOT, InScratch, command, pairs, pipeline, read_rows, vectors

EXAMPLE = ROOT / "data/example"


def example(name, **options):
    return pd.read_csv(EXAMPLE / f"{name}.csv", **options)


def files(prefix=""):
    return [f"{key}={EXAMPLE}/{prefix}{name}.csv" for key, name in (("DATA", "edges"), ("FEATURES", "features"))]


class Runs(InScratch):
    def assert_same_table(self, table, path):
        rows = read_rows(path)
        self.assertGreater(len(rows), 0)
        self.assertEqual(list(table.columns), list(rows[0]))
        for key in table.columns:
            convert = float if table[key].dtype.kind in "bif" else str
            self.assertEqual(table[key].tolist(), [convert(row[key]) for row in rows], key)

    def test_each_target_equals_the_command_line(self):
        labels = example("labels", index_col="id")["label"]
        new = example("new_edges"), example("new_features", index_col="id")
        old = gae.pretrain(example("edges"), example("features"), **QUICK)
        self.assert_same_run(old, pipeline("pretrain", *files(), run="old"))
        self.assert_same_run(gae.finetune(old, *new, **QUICK), pipeline("finetune", "CKPT=old", *files("new_")))
        self.assert_same_run(gae.embed("old", *new, quiet=True), pipeline("embed", "CKPT=old", *files("new_"), run="e"))

        fitted = gae.classify(old, labels=labels, quiet=True)
        pipeline("classify", "CKPT=old", f"LABELS={EXAMPLE}/labels.csv", run="fitted")
        self.assert_same_table(fitted.predictions.reset_index(), "fitted/predictions.csv")
        self.assertEqual(fitted.metrics, json.loads(Path("fitted/metrics.json").read_text()))
        pd.testing.assert_frame_equal(fitted.embeddings, old.embeddings)

        predicted = gae.predict(fitted, *new, quiet=True)
        pipeline("predict", "CKPT=fitted", *files("new_"), run="predicted")
        self.assert_same_table(predicted.predictions.reset_index(), "predicted/predictions.csv")
        pd.testing.assert_frame_equal(predicted.embeddings, gae.open("e").embeddings)
        self.assertIsNone(old.predictions)

    def test_a_classifier_of_graphs(self):
        stack = np.zeros((12, NODES, NODES))
        for graph, matrix in enumerate(stack):
            matrix[tuple(np.array(pairs(seed=graph)[: 120 if graph % 2 else 50]).T)] = 1
        labels = {graph: ["sparse", "dense"][graph % 2] for graph in range(12)[::-1]}
        fitted = gae.classify("base", stack, labels=labels, quiet=True)
        self.assertEqual(fitted.predictions["label"].to_dict(), labels)
        self.assertEqual(gae.predict(fitted, stack[1], quiet=True).predictions["label"].tolist(), ["dense"])

    def test_a_regression(self):
        values = vectors()[:, 0] * 3.5
        run = gae.classify("base", pairs(), vectors(), labels=values, quiet=True)
        self.assertEqual(run.metrics["classifier"]["task"], "regression")
        self.assert_same_table(run.predictions.reset_index(), run.path / "predictions.csv")

    def test_questions_equal_those_to_gae_eval(self):
        labels = example("labels", index_col="id").iloc[::2]
        run = gae.pretrain(example("edges"), example("features"), labels, **QUICK)
        asked = example("edges").iloc[::-20].assign(target="basil")
        asked.to_csv("pairs.csv", index=False)
        Path("nodes.txt").write_text("pear\napple\n")
        outputs = "--top-links top.csv --node-links each.csv --similar similar.csv --nodes nodes.txt --top-k 4"
        outputs += " --pairs pairs.csv --pair-scores scores.csv --predictions labels.csv"
        command("gae-eval", "--checkpoint", run.path, *outputs.split())
        self.assert_same_table(run.top_links(4), "top.csv")
        self.assert_same_table(run.top_links(4, nodes=["pear", "apple"]), "each.csv")
        self.assert_same_table(run.similar(("pear", "apple"), k=4), "similar.csv")
        self.assert_same_table(run.predictions.reset_index(), "labels.csv")
        for form in asked, asked.to_numpy(), asked.to_numpy().T, zip(asked["source"], asked["target"]), "pairs.csv":
            self.assert_same_table(run.score(form), "scores.csv")
        self.assertEqual(list(run.score(asked).index), list(asked.index))
        self.assertEqual(len(run.top_links(2, per_node=True)), 2 * len(run.embeddings))
        self.assertEqual(len(run.score([])), 0)

    def test_unknown_ids(self):
        run = gae.embed("base", pairs(), quiet=True)
        asked = [(1, 2), (999, 2), (3, 5)]
        for form in asked, pd.DataFrame(asked):
            scored = run.score(form)
            self.assertEqual(list(zip(scored["source"], scored["target"])), asked)
            self.assertEqual(scored["score"].isna().tolist(), [False, True, False])
        with self.assertRaisesRegex(gae.Error, "no node 999"):
            run.similar([1, 999])

    def test_questions_go_to_the_model_as_the_run_opened_it(self):
        model = gae.pretrain(pairs(), vectors(), config="gae", **QUICK)
        flags = "--learning-rate 0.1 --top-links links.csv --top-k 2"
        run = gae.embed(model, pairs(seed=1), vectors(), eval_flags=flags, **QUICK)
        self.assert_same_table(run.top_links(2), "links.csv")
        self.assertEqual(len(run.top_links(5)), 5)
        self.assertEqual(len(read_rows("links.csv")), 2)

    def test_graphs_are_predicted_from_the_vectors_that_the_run_scored(self):
        model = gae.pretrain(EXAMPLE / "subjects", load_flags="--top-k 4", config="gae", **QUICK)
        run = gae.embed(model, model, eval_flags="--pool concat --predictions expected.csv", quiet=True)
        self.assert_same_table(run.predictions.reset_index(), "expected.csv")

    def test_memory_limits_the_programs_and_makes_no_other_run(self):
        first = gae.embed("base", pairs(), memory="1G", quiet=True)
        self.assertEqual(gae.embed("base", pairs(), memory="2G", quiet=True).path, first.path)
        for graph, limit in (EXAMPLE / "edges.csv", "GAE_MEMORY"), (pairs(), "--memory"):
            with self.assertRaisesRegex(gae.Error, f"(?s){limit}.*64M or more"):
                gae.embed("base", graph, memory="1M")

    def test_the_same_call_does_no_work_and_other_data_gets_another_run(self):
        def times(run):
            return [(run.path / name).stat().st_mtime_ns for name in ("dataset.h5", "metrics.json", "final")]

        edges, config = pd.DataFrame(pairs()), {"hidden": [8], "latent": np.int64(4)}
        first = gae.pretrain(edges, vectors(), config=config, **QUICK)
        before = times(first)
        again = gae.pretrain(edges.copy(), vectors(), config=config, **QUICK)
        self.assertEqual((again.path, times(again)), (first.path, before))
        other = gae.pretrain(edges, vectors(seed=1), config=config, **QUICK)
        self.assertEqual(times(first), before)
        self.assertFalse(np.allclose(other.embeddings, first.embeddings))

    def test_a_changed_file_is_noticed(self):
        os.mkdir("folder")
        for graph in "folder/edges.csv", "folder":
            counts = []
            for nodes in NODES, NODES + 2:
                pd.DataFrame(pairs(range(nodes)), columns=["source", "target"]).to_csv("folder/edges.csv", index=False)
                counts.append(len(gae.embed("base", graph, quiet=True).embeddings))
            self.assertEqual(counts, [NODES, NODES + 2])

    def test_a_named_run_is_replaced_only_by_force_and_its_old_objects_then_refuse(self):
        first = gae.pretrain(pairs(), run="a b", **QUICK)
        embedded = gae.embed(first, pairs(), quiet=True)
        with self.assertRaises(gae.Error) as refusal:
            gae.pretrain(pairs(seed=1), run="a b", **QUICK)
        self.assertRegex(refusal.exception.message, "^'.*/a b' holds a run .*data$")
        self.assertIn("FORCE=1", refusal.exception.hint)
        gae.pretrain(pairs(seed=1), run="a b", force=True, **QUICK)
        for use in lambda: first.embeddings, first.top_links, lambda: gae.classify(first):
            with self.assertRaisesRegex(gae.Error, "has been replaced"):
                use()
        with self.assertRaisesRegex(gae.Error, "has changed since"):
            embedded.top_links()

    def test_an_interrupt_saves_and_the_same_call_continues(self):
        edges = pairs(range(400))
        code = f"import gae; gae.pretrain({edges}, run='run', config='gae', steps=10**7, threads=1)"
        with subprocess.Popen([sys.executable, "-c", code], stderr=subprocess.PIPE, text=True) as process:
            next(line for line in process.stderr if line.startswith("training from step 0"))
            process.send_signal(signal.SIGINT)
            self.assertIn("KeyboardInterrupt", process.stderr.read())
        step = int(gae.read_checkpoint("run/checkpoints")["global_step"])
        with self.assertRaisesRegex(gae.Error, "no finished run"):
            gae.open("run")
        with contextlib.redirect_stderr(io.StringIO()) as shown, contextlib.redirect_stdout(io.StringIO()) as scores:
            gae.pretrain(edges, run="run", config="gae", steps=step + 2, threads=1)
        self.assertIn(f"from step {step} to", shown.getvalue())
        self.assertIn(f"step {step + 2}/{step + 2}", shown.getvalue())
        self.assertIn("link prediction, test", scores.getvalue())

    def test_a_time_limit_raises_stopped(self):
        with self.assertRaises(gae.Stopped):
            gae.pretrain(pairs(), steps=10**7, train_flags="--time-limit 0.01", quiet=True)

    def test_errors_carry_the_hint(self):
        for keywords, message, hint in [
            ({"stepz": 1}, "^unknown variable 'STEPZ'$", "STEPS"),
            ({"steps": "many"}, "^STEPS is 'many'$", "^give a whole number"),
            ({"load_flags": "--wieghted"}, "^unknown option '--wieghted'", "did you mean --weighted"),
            ({"seeds": "0-4"}, "no keyword 'seeds'", "loop over seed="),
        ]:
            with self.subTest(keywords), self.assertRaises(gae.Error) as refusal:
                gae.pretrain(pairs(), **keywords)
            self.assertRegex(refusal.exception.message, message)
            self.assertRegex(refusal.exception.hint, hint)
        with self.assertRaisesRegex(gae.Error, "no checkpoint at 'nowhere'\nhint: "):
            gae.embed("nowhere", pairs())

    def test_the_programs_are_found_where_the_user_says(self):
        checkpoint = ROOT / "data/base"
        self.addCleanup(gae.use, None)
        with mock.patch.dict(os.environ, PATH="/nowhere", GAE_HOME=str(ROOT)):
            self.assertIn("global_step", gae.read_checkpoint(checkpoint))
            os.environ["GAE_HOME"] = "nowhere"
            with self.assertRaisesRegex(gae.Error, "has no program 'gae'"):
                gae.read_checkpoint(checkpoint)
            gae.use(ROOT / "bin/gae")
            self.assertIn("global_step", gae.read_checkpoint(checkpoint))

    def test_the_version_is_that_of_the_programs(self):
        self.assertEqual(command("gae", "--version"), f"gae {gae.__version__}\n")

    def test_a_notebook_gets_the_report(self):
        run = gae.embed("base", pairs(["<script>", *range(1, NODES)]), quiet=True)
        page = re.fullmatch(r'<iframe sandbox [^<>]* srcdoc="([^"<>]*)"></iframe>', run._repr_html_())[1]
        self.assertEqual(html.unescape(page), (run.path / "report.html").read_text())

    def test_without_pandas_results_are_dictionaries(self):
        code = f"""import sys
sys.modules.update(pandas=None, scipy=None, networkx=None)
import gae
run = gae.classify("base", {pairs()}, labels={[i % 2 for i in range(NODES)]}, run="run", quiet=True)
print(list(run.embeddings), run.embeddings[3].tolist(), run.predictions["label"], run.top_links(2)["target"])"""
        printed = command(sys.executable, "-c", code)
        run = gae.open("run")
        expected = range(NODES), run.embeddings.loc[3], run.predictions["label"], run.top_links(2)["target"]
        self.assertEqual(printed.split(), " ".join(str(list(values)) for values in expected).split())

    def test_the_manual(self):
        os.symlink(ROOT / "data", "data")
        blocks = re.findall(r"(?ms)^```python\n(.*?)^```$", (ROOT / "docs/python.md").read_text())
        names = {}
        with contextlib.redirect_stderr(io.StringIO()), contextlib.redirect_stdout(io.StringIO()):
            exec("\n".join(blocks), names)
        self.assertGreater(names["old"].metrics["link_prediction"]["test"]["auc"], 0.9)
        self.assertEqual(names["predicted"].predictions.loc["mango", "label"], "fruit")
