"""When and how a summary becomes clusters: the paper's rule, or the automatic choice."""
