"""Functions from a DataFrame to a Plotly figure. None of them knows Streamlit."""
