# shellcheck shell=sh
# Reads "+ ID" and "- ID" as process groups start and end. When its input closes, which it does
# however the writer dies, it kills the groups that are left and removes the folder $1.
trap '' HUP INT TERM
groups=' '
while read -r change id; do
    case $change in
        +) groups="$groups$id " ;;
        -) groups="${groups%% "$id" *} ${groups#* "$id" }" ;;
    esac
done
for id in $groups; do
    kill -s KILL -- "-$id"
done
sleep 1
rm -rf "$1"
