"""The playground of `fewturn demo`. Only `page` and `server` need Gradio."""
