#!/bin/bash
# One worker with one GPU, for one job. This has not been run under Slurm.
# See docs/how-to/add-workers.md.
#
#     TOWERWATCH_SERVER=https://gpu.example.org sbatch worker.sbatch
#
#SBATCH --job-name=towerwatch-worker
#SBATCH --nodes=1
#SBATCH --gpus=1
#SBATCH --cpus-per-task=8
#SBATCH --mem=32G
#SBATCH --time=04:00:00
# SIGTERM for this script, ahead of the time limit by more than twice --stop-seconds.
#SBATCH --signal=B:TERM@180
set -euo pipefail

# The token is from `towerwatch token create slurm --role worker`, in a file that only you can read.
# With exec, so that the signal is the worker's. Not with srun, which turns SIGTERM into SIGKILL.
exec towerwatch worker --once --idle-seconds 60 --stop-seconds 60 --cpu-slots 0 \
    --token-file "$HOME/.towerwatch-worker-token" \
    --home "${TMPDIR:-/tmp}/towerwatch-$USER" --worker-name "slurm-$SLURM_JOB_ID"
