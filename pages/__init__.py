"""One short script for each page: widgets in, a core call, figures out.

Some choices work round Streamlit:

- `app.py` ends with `st.App(main)`, or a folder named `pages/` takes over on a cold visit. Streamlit opens no browser
  for such an app, so the launcher does.
- `SameOrigin` refuses foreign WebSockets first. Streamlit would ask the internet for this machine's address.
- `common/download.py` stands in for `st.download_button`, which deletes a deferred file while any job runs, hides why
  one could not be made, and never says whether it arrived.
- A callback reads typed text from the session state. Text typed without Enter arrives after its arguments were bound.
- Widgets change the workspace only on a visitor's own action, so a refresh or a second tab loses nothing. A kept one
  gets its value as its default too, or one that the browser builds late would save its first option.
- An uploader is emptied after each file, since it reports none for a moment while one replaces another.
- Live curves use ECharts, and Explore's map a component, since a Plotly chart is rebuilt at every change. Each page's
  header holds an empty component, which loads the browser's code for those early.
- The tab's icon is a local file, since a Material one is fetched from Google.
- Page tests start from `AppTest.from_string`. From the file, nothing renders and every test passes.
"""
