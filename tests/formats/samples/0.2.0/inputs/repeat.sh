while read -r line; do cat inputs/action.txt; done
