#!/bin/sh
# An agent in POSIX sh, which runs right and holds jump for 8 ticks of every 10:
#   tiltyard run LEVELS --agent "cmd:sh mario_agent.sh" -o out
RIGHT=2 RUN=8 JUMP=16

while read -r line; do
  case $line in
    *'"step":0,'*) ticks=0 ;; # a new episode
  esac
  ticks=$((ticks + 1))
  if [ $((ticks % 10)) -lt 2 ]; then echo $((RIGHT + RUN)); else echo $((RIGHT + RUN + JUMP)); fi
done
