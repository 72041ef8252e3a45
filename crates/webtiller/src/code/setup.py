# A model wrote the cells below, and here they run without a sandbox. Read them first.
import os

import webtiller

browser = webtiller.Browser()
browser.session.start()
secrets = {name: os.environ[name] for name in PLACEHOLDERS}
files = FILES
globals().update(
    webtiller.create_namespace(browser, sensitive_data=secrets, available_file_paths=files)
)
