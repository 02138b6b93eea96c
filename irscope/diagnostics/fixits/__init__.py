"""Works out the mechanical repairs that a finding can offer."""
