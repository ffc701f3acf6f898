while read -r line; do
  printf '%s\n' "$line" >> lines.jsonl
  echo '{"action": 2}'
done
