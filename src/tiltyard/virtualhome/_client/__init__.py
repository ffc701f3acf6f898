"""`UnityCommunication`, in process."""
