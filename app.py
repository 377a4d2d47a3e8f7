"""Start the dashboard with: streamlit run app.py"""

from opwatch.dashboard.shell import main

main()
