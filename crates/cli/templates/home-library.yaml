# The integration polls, commands and streams like the real code. `quotasim show @LIBRARY@` prints its workloads and settings.
libraries:
  @LIBRARY@: {project: mine}

