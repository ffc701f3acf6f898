# How this folder was made from inputs/. It is a record: do not run it again here.
tiltyard sample inputs/food.yaml 2 --only-solvable -o suite
tiltyard run suite --agent "steady=cmd:sh inputs/repeat.sh" --agent "quitter=cmd:sh inputs/quit.sh" -o run --json > printed/run.jsonl
tiltyard voxel score inputs/rows.jsonl --builder scripted -o scores --json > printed/scores.jsonl
tiltyard run inputs/milk.yaml --agent heuristic --agent random --env max_steps=20 -o household --json > printed/household.jsonl
tiltyard run inputs/door.yaml --agent "steady=cmd:sh inputs/repeat.sh" -o arena --json > printed/arena.jsonl
tiltyard run inputs/gap.yaml --agent random --episodes 4 --env physics=tiles -o explained
tiltyard explain explained --json > printed/explained.jsonl
tiltyard audit inputs/flat.txt --env physics=tiles -o audit --json > printed/audit.jsonl
tiltyard demos zelda:locks --sample 1 --difficulty 1 -o demos.jsonl
# With OPENAI_BASE_URL at a scripted server that answers "Hello.":
tiltyard run inputs/gap.yaml --agent "llm:quiet max_turns=2 price_in=1 price_out=2" --episodes 2 --max-tokens-total 300 --env physics=tiles -o conversation
tiltyard export conversation --transcripts > printed/conversation.jsonl
tiltyard train inputs/gap.yaml --env physics=tiles --config inputs/ppo.yaml --memory --steps 256 -o trained && rm trained/report.html
python -c "import numpy, tiltyard; c = tiltyard.Curriculum('mario:gaps', size=3); t = c.sample(numpy.random.default_rng(0)); c.update([tiltyard.Episode(task=t, seed=0, passed=True, reward=1, steps=9)] * 9); c.save('curriculum.npz')"
