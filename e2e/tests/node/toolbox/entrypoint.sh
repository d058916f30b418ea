#!/bin/bash
# In the place of Doris's fe_entrypoint.sh and be_entrypoint.sh. It notes its start on the data
# volume and opens Doris's ports. FE's lead to the stand-in at $STAND_IN. $1 is FE's Service.
set -eu
trap 'exit 0' TERM

serve() {
    socat "TCP-LISTEN:$1,fork,reuseaddr" "$2" &
}

grep -q app.kubernetes.io/component /etc/podinfo/labels
case $0 in
    */fe_entrypoint.sh)
        grep -q enable_fqdn_mode "$CONFIGMAP_MOUNT_PATH/fe.conf"
        echo "start $POD_NAME" >>/opt/apache-doris/fe/doris-meta/journal
        serve 8030 EXEC:/opt/apache-doris/http.sh
        serve 9010 "TCP:$STAND_IN:9010"
        serve 9030 "TCP:$STAND_IN:9030"
        ;;
    */be_entrypoint.sh)
        # A real backend needs FE to register, and what the init container sets to run.
        until socat -u /dev/null "TCP:$1:$FE_QUERY_PORT"; do sleep 2; done
        [ "$(cat /proc/sys/vm/max_map_count)" -ge 2000000 ]
        echo "start $POD_NAME" >>/opt/apache-doris/be/storage/journal
        serve 8040 EXEC:/opt/apache-doris/http.sh
        serve 9050 OPEN:/dev/null
        ;;
esac
wait
