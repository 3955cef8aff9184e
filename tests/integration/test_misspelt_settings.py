"""A near miss of a setting's name stops a playbook, wherever it is set."""


def test_each_is_named_with_its_hosts_and_nothing_is_written(sandbox):
    sandbox.add("a", nodename_api_endpont="api.example.com")
    sandbox.add("b", nodename_suffix="my own")
    sandbox.vars["nodname_strategy"] = "short"
    run = sandbox.play("configure", kube_verison="1.34.3")
    run.fails(
        "a: nodename_api_endpont is not a setting, and would have no effect. Did you mean nodename_api_endpoint?",
        "a, b: nodname_strategy is not a setting",
        "a, b: kube_verison is not a setting",
    )
    assert "nodename_suffix" not in run.output
    assert sandbox.files() == {"a": {}, "b": {}}
