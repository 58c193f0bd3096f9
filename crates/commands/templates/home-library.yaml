# The integration makes the same calls as the real code. `quotasim show @LIBRARY@` prints its workloads and settings.
libraries:
  @LIBRARY@: {project: mine}

