"""A query parameter is used or refused, and never ignored."""


def test_a_misspelt_parameter_is_refused_with_the_nearest(api):
    (error,) = api.get("/runs", params={"limit": 5, "projcet": "lab"}).json()["errors"]
    assert (error["field"], "'project'" in error["message"]) == ("projcet", True)


def test_a_route_that_takes_none_says_so(api, track):
    assert "takes none" in api.get(track(), params={"\0": 1}).json()["detail"]
