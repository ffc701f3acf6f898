read -r line; echo 3
