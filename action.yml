name: quotasim
description: Runs a scenario or audits a game's saving, guards a baseline, and puts the summary on the job's page.
branding: {icon: activity, color: blue}

inputs:
  scenario:
    description: The scenario to run. Give either this or `audit`.
  baseline:
    description: A saved result of the scenario. The step fails if a figure has become worse.
  tolerance:
    description: How much worse than the baseline a figure may get, as in 5%. The default is 10%.
  audit:
    description: The place file, Rojo project or script to audit.
  play:
    description: For an audit, the Luau file that says what each player does.
  run:
    description: For an audit, the scripts to start, one to a line. The default is every enabled server script.
  value:
    description: For an audit, the values to watch, one to a line. The default is the leaderstats.
  set:
    description: Settings to change, one PATH=VALUE to a line.
  out:
    description: The folder for the report. The default is a new temporary folder.

outputs:
  verdict:
    description: pass, fail, or error if quotasim could not give an answer.
    value: ${{ steps.check.outputs.verdict }}
  report:
    description: The folder that holds the report.
    value: ${{ steps.check.outputs.report }}

runs:
  using: composite
  # Inputs reach the scripts only through the environment, so that no shell reads them as code.
  steps:
    - shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/install"
      env:
        GH_REPO: ${{ github.action_repository }}
        GH_TOKEN: ${{ github.token }}
    - id: check
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/check"
      env:
        INPUT_SCENARIO: ${{ inputs.scenario }}
        INPUT_BASELINE: ${{ inputs.baseline }}
        INPUT_TOLERANCE: ${{ inputs.tolerance }}
        INPUT_AUDIT: ${{ inputs.audit }}
        INPUT_PLAY: ${{ inputs.play }}
        INPUT_RUN: ${{ inputs.run }}
        INPUT_VALUE: ${{ inputs.value }}
        INPUT_SET: ${{ inputs.set }}
        INPUT_OUT: ${{ inputs.out }}
