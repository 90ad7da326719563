<script lang="ts">
  import Empty from "../components/Empty.svelte"
  import Page from "../components/Page.svelte"
</script>

<Page title="Chat"><Empty title="This screen is not built yet">Use the command line.</Empty></Page>
