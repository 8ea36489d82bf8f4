#!/bin/sh
# run-jobs.sh TREADLE DEVICE FOLDER: tests the folder's jobs. Exits with 77, a skip, where the device is missing or
# none of the jobs is for it.
${TREADLE_EMULATOR:+"$TREADLE_EMULATOR"} "$1" devices "$2"
[ $? -ne 3 ] || exit 77
output=$(${TREADLE_EMULATOR:+"$TREADLE_EMULATOR"} "$1" test --device "$2" "$3" 2>&1)
code=$?
printf '%s\n' "$output"
case $output in
*"nothing was tested: every job was skipped"*) exit 77 ;;
esac
exit $code
