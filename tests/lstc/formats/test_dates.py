import pytest

from lstc.formats.dates import timestamp


@pytest.mark.parametrize(
    "written",
    [
        "Wed, 03 Jul 2030 14:05:00 -0000",
        "Wed, 03 Jul 2030 16:05:00 CEST",
        "Mi, 3 Jul 2030 16:05 MESZ",
        "03 Jul 2030 15:05:00 BST",
        "Wed, 03 Jul 2030 23:05:00 JST",
        "Wed, 03 Jul 2030 19:35:00 +05:30",
        "Wed, 03 Jul 2030 16:05:00 +0200 (CEST)",
        "Wed Jul 03 2030 16:05:00 GMT+0200 (Central European Summer Time)",
        "3 Jul 2030 16:05 UTC+2",
        "3 Jul 2030 16:05 CEST+2",
        "Wed, 03 Jul 2030 16:05:00 +0200 CEST",
        "Wed, Jul 3 2030 14:05:00 GMT",
        "Wednesday, July 3rd, 2030 - 10:05 AM ET",
        "Wed Jul 03 14:05:00 +0000 2030",
        "Wednesday, 03-Jul-30 14:05:00 GMT",
        "2030-07-03 14:05:00 UTC",
        "2030/07/03 23:05 +0900",
    ],
)
def test_time_that_names_one_instant_is_given_in_utc(written):
    assert timestamp(written) == "2030-07-03T14:05:00+00:00"


@pytest.mark.parametrize(
    "written",
    [
        *("03/07/2030 14:05 GMT", "3 July 14:05 GMT", "July 2030 14:05 GMT", "14:05 GMT"),
        *("3 July 2030 GMT", "July 3, 2030 2:05 PM", "3 Jul 2030 14:05 IST", "tomorrow", ""),
        "3 Jul 2030 14:05 +9999",
    ],
)
def test_time_in_doubt_stays_as_written(written):
    assert timestamp(written) == written
