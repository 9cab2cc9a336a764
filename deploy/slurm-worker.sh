#!/bin/bash
# One worker as a batch job: sbatch deploy/slurm-worker.sh. See docs/deployment.md.
#SBATCH --job-name=srarena-worker
#SBATCH --cpus-per-task=16 --hint=nomultithread --mem=64G --time=24:00:00
#SBATCH --signal=B:USR1@7200
set -eu
scratch=${TMPDIR:-/tmp} # on the node's disk, not on NFS or Lustre

# The data folder holds hidden datasets, so it must not outlive the job. Builds leave read-only folders.
erase='chmod -R u+rwX "$0"; rm -rf "$0"'
# Those of jobs that were killed outright, whose locks went with them.
find "$scratch" -maxdepth 1 -name 'srarena-slurm-*' -type d -user "$(id -u)" -mmin +10 \
  -exec flock --nonblock {} sh -c "$erase" {} \;
folder=$(mktemp -d "$scratch/srarena-slurm-$SLURM_JOB_ID-XXXXXX")
trap 'sh -c "$erase" "$folder"' EXIT
exec 9<"$folder"
flock 9

set -a
. "$HOME/srarena.env"
SRARENA_DATA_DIR=$folder
TMPDIR=$folder
SRARENA_WORKER_NAME=slurm-$SLURM_JOB_ID
SRARENA_WORKER_MEMORY_MB=$((${SLURM_MEM_PER_NODE:?give the job --mem} * 9 / 10))
set +ae

"$HOME/srarena/bin/srarena" worker &
worker=$!
trap 'kill -USR1 $worker' USR1 # it drains, and then ends
trap 'kill -TERM $worker' TERM
# A signal cuts `wait` short.
while kill -0 $worker 2>/dev/null; do wait $worker; done
wait $worker
