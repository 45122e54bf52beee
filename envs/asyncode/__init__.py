"""AsynCode: a team builds a real library, scored by the dependencies between its members."""
