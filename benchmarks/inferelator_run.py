"""Run the Inferelator on the tables in a folder. `regulons.py` calls this with that tool's own Python.

BBSR on estimated activities, with five bootstraps and otherwise its defaults.
"""

import sys

from inferelator import MPControl, inferelator_verbose_level, inferelator_workflow

folder, jobs = sys.argv[1], int(sys.argv[2])
inferelator_verbose_level(-1)
MPControl.set_multiprocess_engine("joblib" if jobs > 1 else "local")
if jobs > 1:
    MPControl.set_processes(jobs)
MPControl.connect()
workflow = inferelator_workflow(regression="bbsr", workflow="tfa")
workflow.set_file_paths(
    input_dir=folder,
    output_dir=folder,
    expression_matrix_file="expression.tsv",
    meta_data_file="samples.tsv",
    tf_names_file="regulators.txt",
    priors_file="prior.tsv",
    gold_standard_file="prior.tsv",
)
workflow.set_file_properties(expression_matrix_columns_are_genes=True)
workflow.set_run_parameters(num_bootstraps=5, random_seed=42)
workflow.run()
