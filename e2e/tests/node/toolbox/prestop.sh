#!/bin/bash
# In the place of Doris's fe_prestop.sh and be_prestop.sh. It notes its run on the data volume.
set -eu
for journal in /opt/apache-doris/*/*/journal; do
    echo "prestop $POD_NAME" >>"$journal"
done
