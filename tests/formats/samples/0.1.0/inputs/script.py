def forward(observation):
    return {"moveForwardDirection": 1}
