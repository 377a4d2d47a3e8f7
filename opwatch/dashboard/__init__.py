"""The Streamlit app. A page is a module in `pages`; a figure is a function from a DataFrame to a Plotly figure."""
