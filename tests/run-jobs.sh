#!/bin/sh
# run-jobs.sh TREADLE DEVICE FOLDER: tests the folder's jobs, or exits with 77, a skip, where the device is missing.
"$1" devices "$2"
[ $? -ne 3 ] || exit 77
exec "$1" test --device "$2" "$3"
