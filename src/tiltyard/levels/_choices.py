"""What an evolution can be asked for. `--help` reads this, so it imports nothing."""

SCHEMES = {"mario": ("sum-dsl", "distinct-asad"), "zelda": ("wwr", "distinct-btr")}
FITNESSES = {"mario": ("path-length",), "zelda": ("room-ratio", "path-length")}
SIZES = {"mario": (10,), "zelda": (5, 5)}
ALL_SCHEMES = (*SCHEMES["mario"], *SCHEMES["zelda"])
ALL_FITNESSES = FITNESSES["zelda"]
ENCODINGS = ("direct", "cppn", "hybrid")
MUTATIONS = ("gaussian", "polynomial")
EVALUATIONS, INITIAL, BATCH = 10_000, 100, 50
EPISODES = 10  # that an agent must all lose, for a level to count as lost
