<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="quotasim run" tests="2" failures="0" errors="0">
    <testsuite name="Launch day" tests="2" failures="0" errors="0" skipped="0">
        <testcase name="workloads.final-save.loss_rate &lt; 0.01%" classname="quotasim.Launch day">
            <system-out>measured: 0%</system-out>
        </testcase>
        <testcase name="workloads.load.loss_rate &lt; 1%" classname="quotasim.Launch day">
            <system-out>measured: 0%</system-out>
        </testcase>
    </testsuite>
</testsuites>
