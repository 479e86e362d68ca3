#!/bin/sh
grep -q 'terraform destroy' || exit 0
echo 'Blocked: not from here' >&2
exit 1
