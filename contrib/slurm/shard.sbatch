#!/bin/sh
#SBATCH --job-name=bellglass-shard
#SBATCH --cpus-per-task=1
#SBATCH --time=60
#
# One shard of an evaluation. To make a lost one again, submit it alone, as with --array=3.
#
#   sbatch --array=1-SHARDS shard.sbatch SHARDS EVALUATION WORK [OPTION OF EVAL...]
set -eu

count=$1 evaluation=$2 work=$3
shift 3
exec bellglass eval "$evaluation" --shard "$SLURM_ARRAY_TASK_ID/$count" --keep-in "$work" \
    --jobs "$SLURM_CPUS_PER_TASK" "$@"
