# How this folder was made from inputs/. It is a record: do not run it again here.
mkdir printed
tiltyard gen inputs/reach.yaml -o suite
tiltyard pack suite -o packed.yaml
tiltyard run inputs/study.yaml -o run --json > printed/run.jsonl
tiltyard run suite --agent heuristic -o imported
tiltyard import inputs/unity.csv --order packed.order.csv --agent unity -o imported
tiltyard export imported > printed/imported.jsonl
tiltyard probe inputs/signs.yaml --agent "walker=cmd:sh inputs/walk.sh" --budget 100 -o probe --json > printed/probe.jsonl
tiltyard run inputs/pits.yaml --sample 1 --env max_steps=2 --agent "echo=cmd:sh inputs/echo.sh" -o program

tiltyard contest tournament inputs/tree.json inputs/machine.yaml inputs/network.npz --config collector --env SimulationSteps=400 -o collector --json > printed/collector.jsonl
tiltyard contest tournament inputs/roles.yaml inputs/tree.json --config soccer --env SimulationSteps=400 --rounds 1 -o soccer --json > printed/soccer.jsonl
tiltyard contest tournament hunter raider --config robostrike --env SimulationSteps=600 --rounds 1 -o robostrike --json > printed/robostrike.jsonl
PYTHONPATH=inputs tiltyard contest tournament script:forward --config collector --env SimulationSteps=400 -o scripted --json > printed/scripted.jsonl
tiltyard contest evolve --config collector --env SimulationSteps=100 --population 4 --generations 2 -o evolution --json > printed/evolution.jsonl

tiltyard levels train zelda inputs/rooms.json --channels 1 --critic-channels 1 --latent-size 2 --batch-size 4 --steps 2 --device cpu -o gan
tiltyard levels evolve zelda --rooms 2x2 --evals 12 --initial 4 --batch 4 -o archive --json > printed/archive.jsonl
tiltyard levels evolve zelda --generator gan --rooms 2x2 --evals 12 --initial 4 --batch 4 -o own --json > printed/own.jsonl
tiltyard levels evolve mario --segments 2 --evals 8 --initial 4 --batch 4 --against random --episodes 1 -o against --json > printed/against.jsonl
tiltyard levels compare --scheme sum-dsl --encoding direct cppn --segments 2 --seeds 1 --evals 4 --initial 4 -o comparison --json > printed/comparison.jsonl

tiltyard household dataset inputs/programs --scene inputs/kitchen.json --no-clutter -o dataset --json > printed/dataset.jsonl

tiltyard voxel train-policy --config inputs/policy.yaml --steps 64 --trial 0 --device cpu -o policy
python inputs/small_language.py
# ../base is a T5 of random weights with flan-t5-small's tokenizer. Only the marker is kept.
tiltyard voxel train-language inputs/rows.jsonl --t5 ../base --steps 1 -o t5
