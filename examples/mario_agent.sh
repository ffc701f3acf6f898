#!/bin/sh
# An agent in POSIX sh, which runs right and tries to jump at every other step:
#   tiltyard run LEVELS --agent "cmd:sh mario_agent.sh" -o out
JUMP=0 RIGHT=2

while read -r line; do
  case $line in
    *'"step":0,'*) moves=0 ;; # a new episode
  esac
  moves=$((moves + 1))
  if [ $((moves % 2)) -eq 0 ]; then echo $JUMP; else echo $RIGHT; fi
done
