#!/usr/bin/env bash
# local-ranks.sh N COMMAND...: runs it on N ranks of this machine, which talk over shared memory and loopback.
# `find_mpi` has put `mpiexec` on PATH.
set -euo pipefail
launcher=$(command -v mpiexec)
libraries=$(dirname "$launcher")/../lib
# Only conda's libraries are outside the loader's search path.
[ ! -d "$libraries/../conda-meta" ] || export LD_LIBRARY_PATH=${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$libraries

if [[ $("$launcher" --version 2>&1) =~ Open\ ?(MPI|RTE) ]]; then
    export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader
    # Its launcher opens a port on every interface, and refuses to start if told to use only loopback.
    exec "$launcher" --host "localhost:$1" --oversubscribe --allow-run-as-root -n "$@"
fi
# MPICH. Its `gforker` launcher needs no network at all.
export UCX_TLS=self,sm FI_PROVIDER=tcp FI_TCP_IFACE=lo
[ ! -x "$launcher.gforker" ] || exec "$launcher.gforker" -n "$@"
exec "$launcher" -launcher fork -hosts 127.0.0.1 -iface lo -n "$@"
