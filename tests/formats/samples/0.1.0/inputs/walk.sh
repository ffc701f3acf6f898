while read -r line; do echo 2; done
