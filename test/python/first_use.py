"""What fresh_root.sh runs with the package that it has just installed."""

import gae
import pandas as pd

edges = pd.DataFrame([(i, (i + step) % 90) for i in range(90) for step in (1, 2, 3)])
run = gae.finetune("base", edges, steps=5)
assert list(run.embeddings.index) == list(range(90))
assert run.metrics["link_prediction"]["test"]["auc"] > 0.9
near, far = run.score([(0, 4), (0, 45)])["score"]
assert near > far
