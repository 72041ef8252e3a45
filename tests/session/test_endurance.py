import psutil
import pytest

import webtiller

FORM = "<input aria-label=Name><button onclick='this.title++'>Count</button><iframe srcdoc='<a href=#>In</a>'></iframe>"
MIB = 1 << 20


def usage():
    process = psutil.Process()
    return process.num_fds(), process.num_threads(), process.memory_info().rss


def assert_flat(work):
    """The second half of the work must cost no handles, and next to no memory."""
    work()
    handles, threads, memory = usage()
    work()
    handles_after, threads_after, memory_after = usage()
    # The test server's own connections come and go.
    assert handles_after <= handles + 4
    assert threads_after <= threads + 4
    assert memory_after - memory < 8 * MIB


@pytest.mark.timeout(600)
def test_two_thousand_actions_over_two_hundred_navigations_leak_nothing(session, site):
    url = site.page(FORM)

    def work():
        for _ in range(100):
            session.execute(type="goto", url=url)
            field, button, _ = session.observe().elements
            for number in range(5):
                session.execute(type="fill", id=field.id, value=number)
                session.execute(type="click", id=button.id)

    assert_flat(work)


@pytest.mark.timeout(600)
def test_opening_twenty_sessions_again_leaks_nothing(warm_browser, site):
    url = site.page(FORM)

    def work():
        sessions = [webtiller.Session() for _ in range(20)]
        for session in sessions:
            session.start()
            session.execute(type="goto", url=url)
        for session in sessions:
            assert len(session.observe().elements) == 3
            session.stop()

    assert_flat(work)
