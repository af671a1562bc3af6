#!/bin/bash
# Ask Slurm for a worker for each job that waits for one GPU. Run it from cron every few minutes,
# with TOWERWATCH_SERVER and a viewer's TOWERWATCH_TOKEN. This has not been run under Slurm.
set -euo pipefail

most=8
ours() { squeue --me --noheader --name=towerwatch-worker "$@" | wc -l; }

fits='.device != "cpu" and .towers == 1 and .machines == 1'
waiting=$(towerwatch queue --json | jq "map(select($fits)) | length")
pending=$(ours --states=PENDING)
all=$(ours)
for ((more = 0; more < waiting - pending && more < most - all; more++)); do
    sbatch "$(dirname "$0")/worker.sbatch"
done
