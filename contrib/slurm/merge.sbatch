#!/bin/sh
#SBATCH --job-name=bellglass-merge
#SBATCH --time=30
#
# Joins the shards in WORK into a run of EVALUATION, and ends with the verdict's status.
#
#   sbatch --dependency=afterany:ARRAY merge.sbatch EVALUATION WORK [OPTION OF MERGE...]
set -eu

evaluation=$1 work=$2
shift 2
exec bellglass merge "$work" --evaluation "$evaluation" "$@"
